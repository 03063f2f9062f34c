# Prints the list KEY of the JSON document FILE, an item a line. A fresh machine has neither jq nor
# Python, but the build has brought CMake.
cmake_minimum_required(VERSION 3.19)
file(READ "${FILE}" document)
string(JSON count LENGTH "${document}" "${KEY}")
set(index 0)
while(index LESS count)
  string(JSON item GET "${document}" "${KEY}" ${index})
  execute_process(COMMAND "${CMAKE_COMMAND}" -E echo "${item}")
  math(EXPR index "${index} + 1")
endwhile()
