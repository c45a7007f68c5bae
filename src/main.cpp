#include "lexsweep/main.hpp"

int main(int argc, char** argv) { return lexsweep::main(argc, argv); }
