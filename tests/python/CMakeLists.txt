# Each test_<name>.py is one run of pytest, against the package and the command of this build. So are the tests of
# packaging, of the game and of the ABI, which need the same Python.
set(modules ${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/support:${PROJECT_SOURCE_DIR}/tests/api)
set(environment PYTHONPATH=${modules} TICKWORK_BUILD=${PROJECT_BINARY_DIR} CC=${CMAKE_C_COMPILER}
                TICKWORK_CACHE=${PROJECT_BINARY_DIR}/rule_cache)
function(add_pytest name script labels)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m pytest -q -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS "${labels}")
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE ".*/test_(.*)\\.py" "python_\\1" name ${script})
  add_pytest(${name} ${script} python)
endforeach()
add_pytest(packages ${PROJECT_SOURCE_DIR}/tests/packages/test_packages.py "c;long")
if(TARGET arena)
  add_pytest(game_window ${PROJECT_SOURCE_DIR}/tests/game/test_window.py "c;long")
endif()
add_pytest(abi ${PROJECT_SOURCE_DIR}/tests/abi/test_abi.py docs)
add_custom_target(baseline COMMAND ${CMAKE_COMMAND} -E env ${environment} ${Python3_EXECUTABLE} -B
                                   ${PROJECT_SOURCE_DIR}/tests/abi/test_abi.py DEPENDS tickwork_cli tickwork_python)
# It builds the package three times, so it starts first.
set_tests_properties(python_install PROPERTIES COST 100)
label_tests(long python_install python_examples python_rule_world_twin python_sweeps)
