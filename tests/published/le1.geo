fine = 10;
coarse = 200;
Include "quarter-ring.geo";

Physical Surface("ring") = {1};
Physical Curve("bottom") = {1};
Physical Curve("outer") = {2};
Physical Curve("left") = {3};
