// Two chips, each under a layer of thermal paste, share a finned heat sink. Drawn in millimetres
// and saved in metres.
SetFactory("OpenCASCADE");
Mesh.ScalingFactor = 0.001;
Mesh.MeshSizeMax = 4;

length = 60; width = 42; base = 4;
n_fins = 6; fin = 2; height = 22;
paste = 0.5; chip = 1.5; gap = 0.01;

Box(1) = {0, 0, 0, length, width, base};
For i In {1 : n_fins}
  Box(1 + i) = {0, (i - 1) * (width - fin) / (n_fins - 1), base, length, fin, height};
EndFor
BooleanUnion(20) = {Volume{1}; Delete;}{Volume{2 : 1 + n_fins}; Delete;};

Box(21) = {10, 13, -paste, 16, 16, paste};
Box(22) = {10, 13, -paste - chip, 16, 16, chip};
Box(23) = {40, 16, -paste, 10, 10, paste};
Box(24) = {40, 16, -paste - chip, 10, 10, chip};
BooleanFragments{Volume{20 : 24}; Delete;}{}
MeshSize{PointsOf{Volume{21 : 24};}} = 2;

Physical Volume("sink") = {20};
Physical Volume("paste") = {21, 23};
Physical Volume("processor") = {22};
Physical Volume("regulator") = {24};

// The air reaches all of the sink but its underside.
cooled() = Abs(Boundary{Volume{20};});
cooled() -= Surface In BoundingBox{-gap, -gap, -gap, length + gap, width + gap, gap};
Physical Surface("air") = {cooled()};
