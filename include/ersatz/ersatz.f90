! The Fortran module of libersatz_online.so. Compile this file with your program; ersatz.h describes
! the functions. Arrays have one column per point, and indices count from 0. Paths end in
! c_null_char, and ersatz_string() turns the library's texts into Fortran's.
module ersatz
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: ersatz_automatic = -1, ersatz_reduced = 0, ersatz_network = 1

  type, bind(c) :: ersatz_options
    integer(c_int) :: method, extrapolate, dual_correction, smooth, n_threads
    real(c_double) :: tolerance
  end type

  ! Set what is wanted to the c_loc() of an array.
  type, bind(c) :: ersatz_answers
    type(c_ptr) :: outputs = c_null_ptr, bounds = c_null_ptr, error_bounds = c_null_ptr
    type(c_ptr) :: gradients = c_null_ptr, methods = c_null_ptr
  end type

  interface
    function ersatz_version() bind(c)
      import
      type(c_ptr) :: ersatz_version
    end function

    function ersatz_last_error() bind(c)
      import
      type(c_ptr) :: ersatz_last_error
    end function

    function ersatz_load(path) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr) :: ersatz_load
    end function

    subroutine ersatz_free(model) bind(c)
      import
      type(c_ptr), value :: model
    end subroutine

    function ersatz_n_parameters(model) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_size_t) :: ersatz_n_parameters
    end function

    function ersatz_n_outputs(model) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_size_t) :: ersatz_n_outputs
    end function

    function ersatz_parameter_name(model, index) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: index
      type(c_ptr) :: ersatz_parameter_name
    end function

    function ersatz_output_name(model, index) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: index
      type(c_ptr) :: ersatz_output_name
    end function

    function ersatz_parameter_range(model, index, lower, upper) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: index
      real(c_double), intent(out) :: lower, upper
      integer(c_int) :: ersatz_parameter_range
    end function

    function ersatz_has_method(model, method) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int), value :: method
      integer(c_int) :: ersatz_has_method
    end function

    function ersatz_is_certified(model) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int) :: ersatz_is_certified
    end function

    function ersatz_output_is_certified(model, index) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: index
      integer(c_int) :: ersatz_output_is_certified
    end function

    function ersatz_evaluate(model, method, n_points, points, outputs, bounds) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int), value :: method
      integer(c_size_t), value :: n_points
      real(c_double), intent(in) :: points(*)
      real(c_double), intent(out) :: outputs(*)
      real(c_double), intent(out), optional :: bounds(*)
      integer(c_int) :: ersatz_evaluate
    end function

    function ersatz_gradient(model, method, n_points, points, gradients) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int), value :: method
      integer(c_size_t), value :: n_points
      real(c_double), intent(in) :: points(*)
      real(c_double), intent(out) :: gradients(*)
      integer(c_int) :: ersatz_gradient
    end function

    function ersatz_default_options() bind(c)
      import
      type(ersatz_options) :: ersatz_default_options
    end function

    function ersatz_answer(model, options, n_points, points, answers) bind(c)
      import
      type(c_ptr), value :: model
      type(ersatz_options), intent(in), optional :: options
      integer(c_size_t), value :: n_points
      real(c_double), intent(in) :: points(*)
      type(ersatz_answers), intent(in) :: answers
      integer(c_int) :: ersatz_answer
    end function

    function ersatz_load_basis(model, path) bind(c)
      import
      type(c_ptr), value :: model
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr) :: ersatz_load_basis
    end function

    subroutine ersatz_free_basis(basis) bind(c)
      import
      type(c_ptr), value :: basis
    end subroutine

    function ersatz_n_nodes(basis) bind(c)
      import
      type(c_ptr), value :: basis
      integer(c_size_t) :: ersatz_n_nodes
    end function

    function ersatz_n_components(basis) bind(c)
      import
      type(c_ptr), value :: basis
      integer(c_size_t) :: ersatz_n_components
    end function

    function ersatz_dimension(basis) bind(c)
      import
      type(c_ptr), value :: basis
      integer(c_size_t) :: ersatz_dimension
    end function

    function ersatz_nodes(basis, coordinates) bind(c)
      import
      type(c_ptr), value :: basis
      real(c_double), intent(out) :: coordinates(*)
      integer(c_int) :: ersatz_nodes
    end function

    function ersatz_field(basis, options, n_points, points, fields) bind(c)
      import
      type(c_ptr), value :: basis
      type(ersatz_options), intent(in), optional :: options
      integer(c_size_t), value :: n_points
      real(c_double), intent(in) :: points(*)
      real(c_double), intent(out) :: fields(*)
      integer(c_int) :: ersatz_field
    end function
  end interface

contains

  function ersatz_string(text) result(string)
    type(c_ptr), intent(in) :: text
    character(:), allocatable :: string
    character(kind=c_char), pointer :: letters(:)
    interface
      function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
        integer(c_size_t) :: strlen
      end function
    end interface

    string = ""
    if (.not. c_associated(text)) return
    call c_f_pointer(text, letters, [strlen(text)])
    string = transfer(letters, repeat(" ", size(letters)))
  end function
end module
