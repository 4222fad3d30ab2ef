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
ERSATZ_ONLINE_VERB(export, "Write a model's network as an ONNX file")
// clang-format on

#undef ERSATZ_ONLINE_VERB
#undef ERSATZ_OFFLINE_VERB
