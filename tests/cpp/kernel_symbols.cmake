# Fails if OBJECTS define a function outside the namespace gibbous::ISA. The linker could merge it with another
# instruction set's copy, and so run wide instructions on a processor that lacks them.
list(FILTER OBJECTS EXCLUDE REGEX "\\.[gp]ch$")  # precompiled headers
execute_process(COMMAND ${NM} --defined-only --extern-only ${OBJECTS} OUTPUT_VARIABLE listing
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]+" functions "${listing}")
string(LENGTH ${ISA} length)
list(FILTER functions EXCLUDE REGEX "7gibbous${length}${ISA}|__clang_call_terminate")
if(functions)
  message(FATAL_ERROR "outside gibbous::${ISA}: ${functions}")
endif()
