// Surface 1 lies between two ellipses, in mm. Its cells have the size `fine` at (2000, 0), and
// `coarse` at the other corners.
Point(1) = {0, 0, 0};
Point(2) = {2000, 0, 0, fine};
Point(3) = {3250, 0, 0, coarse};
Point(4) = {0, 2750, 0, coarse};
Point(5) = {0, 1000, 0, coarse};
Line(1) = {2, 3};
Ellipse(2) = {3, 1, 3, 4};
Line(3) = {4, 5};
Ellipse(4) = {5, 1, 2, 2};
Curve Loop(1) = {1, 2, 3, 4};
Plane Surface(1) = {1};
Mesh.ElementOrder = 2;
