// A shelf bracket in millimetres: a wall plate with four bolt holes, and an arm on a rib.
SetFactory("OpenCASCADE");

Box(1) = {0, -25, -60, 8, 50, 84};
Cylinder(2) = {0, -15, 13, 8, 0, 0, 4};
Cylinder(3) = {0, 15, 13, 8, 0, 0, 4};
Cylinder(4) = {0, -15, -48, 8, 0, 0, 4};
Cylinder(5) = {0, 15, -48, 8, 0, 0, 4};
BooleanDifference(10) = {Volume{1}; Delete;}{Volume{2:5}; Delete;};

Box(6) = {8, -25, -6, 92, 50, 6};
Wedge(7) = {8, 0, -3, 72, 46, 6};
Rotate {{1, 0, 0}, {0, 0, 0}, -Pi/2} {Volume{7};}
Translate {0, 0, -6} {Volume{7};}
BooleanUnion(11) = {Volume{6}; Delete;}{Volume{7}; Delete;};

// The two parts must share the nodes of the face where they are joined.
BooleanFragments{Volume{10, 11}; Delete;}{}

Physical Volume("plate") = {10};
Physical Volume("arm") = {11};
Physical Surface("upper bolts") = Surface In BoundingBox{-1, -20, 8, 9, 20, 18};
Physical Surface("lower bolts") = Surface In BoundingBox{-1, -20, -53, 9, 20, -43};
Physical Surface("tip") = Surface In BoundingBox{99, -26, -7, 101, 26, 1};

// Cells of second order keep the holes round.
Mesh.ElementOrder = 2;
Mesh.MeshSizeMax = 7;
Mesh.MeshSizeFromCurvature = 8;
