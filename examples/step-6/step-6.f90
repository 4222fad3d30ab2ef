! The plate from Fortran, as a step of a larger simulation: its power rises with its temperature,
! and Newton's method finds where the two agree.
program step_6
  use ersatz
  implicit none

  real(c_double), parameter :: idle_power = 8, leakage_per_kelvin = 0.1_c_double
  integer(c_size_t), parameter :: one_point = 1
  character(4096) :: path
  type(c_ptr) :: model
  real(c_double) :: point(3), outputs(2), bounds(2), gradients(3, 2), mismatch
  integer :: step

  call get_command_argument(1, path)
  model = ersatz_load(trim(path) // c_null_char)
  if (.not. c_associated(model)) error stop ersatz_string(ersatz_last_error())
  if (ersatz_n_parameters(model) /= size(point)) error stop "This is not the model of the plate."
  if (ersatz_n_outputs(model) /= size(outputs)) error stop "This is not the model of the plate."

  ! The problem is linear, so the first step must land on the solution.
  point = [200.0_c_double, 50.0_c_double, idle_power]
  do step = 1, 2
    call check(ersatz_evaluate(model, ersatz_reduced, one_point, point, outputs, bounds))
    call check(ersatz_gradient(model, ersatz_reduced, one_point, point, gradients))
    mismatch = point(3) - idle_power - leakage_per_kelvin * outputs(1)
    point(3) = point(3) - mismatch / (1 - leakage_per_kelvin * gradients(3, 1))
  end do
  if (abs(mismatch) > 1e-8_c_double) error stop "Newton's method has not converged."

  print "(a, ' settles at ', f0.4, ' +-', es8.1, ' K and ', f0.4, ' W')", &
    ersatz_string(ersatz_output_name(model, 0_c_size_t)), outputs(1), bounds(1), point(3)
  call ersatz_free(model)

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= 0) error stop ersatz_string(ersatz_last_error())
  end subroutine
end program
