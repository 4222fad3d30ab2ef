// The verbs, in the order of the help. A line here and a file that defines run_NAME() in online/ or
// offline/ make a verb. Whoever includes this file defines the two macros.

// clang-format off
ERSATZ_OFFLINE_VERB(template, "Print a commented problem file to start from")
ERSATZ_OFFLINE_VERB(solve, "Answer points with the finite-element model of a problem file")
ERSATZ_OFFLINE_VERB(build, "Build a model from a problem file: reduced basis and network")
ERSATZ_ONLINE_VERB(eval, "Answer points with a model: outputs and their error bounds")
ERSATZ_ONLINE_VERB(info, "Show what a model holds and how it was made")
ERSATZ_OFFLINE_VERB(check, "Measure a model's errors and speed against finite-element solves")
ERSATZ_OFFLINE_VERB(train, "Train a model's network again, without repeating any solve")
ERSATZ_ONLINE_VERB(construct, "Copy a model with a network that is built, and has a guaranteed error")
ERSATZ_ONLINE_VERB(export, "Write a model's network as an ONNX file")
ERSATZ_ONLINE_VERB(uq, "Find the outputs' statistics, Sobol indices and failure probabilities")
ERSATZ_ONLINE_VERB(chaos, "Answer points with a polynomial chaos expansion of a model")
ERSATZ_ONLINE_VERB(calibrate, "Find parameters from measurements, with credible intervals")
ERSATZ_ONLINE_VERB(optimize, "Find the best parameters under constraints")
ERSATZ_ONLINE_VERB(explain, "Show which parameters decide an output at a point")
ERSATZ_ONLINE_VERB(report, "Write one HTML page about a model and its studies")
// clang-format on

#undef ERSATZ_ONLINE_VERB
#undef ERSATZ_OFFLINE_VERB
