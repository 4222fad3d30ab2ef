// A shelf bracket, in mm: a flange on top, a strut below, and between them a web with a hole.
Mesh.MeshSizeMax = 5;

Point(1) = {0, 0, 0};    Point(2) = {200, 0, 0};
Point(3) = {0, -15, 0};  Point(4) = {200, -15, 0};
Point(5) = {0, -105, 0};
Point(6) = {0, -120, 0}; Point(7) = {200, -30, 0};
Line(1) = {2, 1}; Line(2) = {1, 3}; Line(3) = {3, 4}; Line(4) = {4, 2};
Line(5) = {3, 5}; Line(6) = {5, 4};
Line(7) = {5, 6}; Line(8) = {6, 7}; Line(9) = {7, 4};

Point(8) = {45, -48, 0}; Point(9) = {67, -48, 0}; Point(10) = {23, -48, 0};
Circle(10) = {9, 8, 10}; Circle(11) = {10, 8, 9};

Curve Loop(1) = {1, 2, 3, 4};  Plane Surface(1) = {1};
Curve Loop(2) = {7, 8, 9, -6}; Plane Surface(2) = {2};
Curve Loop(3) = {5, 6, -3};
Curve Loop(4) = {10, 11};      Plane Surface(3) = {3, 4};

Physical Surface("flange") = {1};
Physical Surface("strut") = {2};
Physical Surface("web") = {3};
Physical Curve("wall") = {2, 5, 7};
Physical Curve("tip") = {4, 9};
