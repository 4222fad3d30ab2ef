fine = 40;
coarse = 450;
Include "quarter-ring.geo";
Recombine Surface{1};
Mesh.RecombinationAlgorithm = 3;
up[] = Extrude {0, 0, 300} {Surface{1}; Layers{3}; Recombine;};
down[] = Extrude {0, 0, -300} {Surface{1}; Layers{3}; Recombine;};

Physical Volume("plate") = {up[1], down[1]};
Physical Surface("top") = {up[0]};
Physical Surface("bottom_cut") = {up[2], down[2]};
Physical Surface("outer") = {up[3], down[3]};
Physical Surface("left_cut") = {up[4], down[4]};
Physical Curve("mid_plane") = {2};
