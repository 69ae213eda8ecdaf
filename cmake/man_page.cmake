# A script that writes tickwork.1 from TEMPLATE and the help of PROGRAM, so that the two cannot disagree.
execute_process(COMMAND ${PROGRAM} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "\ntickwork --help.*" "" help "\n${help}")
string(REGEX REPLACE "\n(tickwork [^\n]*)\n  " "\n.SS \\1\n" help "${help}")
string(REGEX REPLACE "\n  (--[^ ]+( [^ ]+)?)  +" "\n.TP\n.B \\1\n" help "${help}")
string(REGEX REPLACE "\n+" "\n" help "${help}")
string(REPLACE "-" "\\-" help "${help}")
string(STRIP "${help}" COMMANDS)
configure_file(${TEMPLATE} tickwork.1 @ONLY)
