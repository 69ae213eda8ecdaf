# Each test_<name>.py is one run of pytest, against the package and the command of this build.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE ".*/test_(.*)\\.py" "python_\\1" name ${script})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m pytest -q -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
                       "PYTHONPATH=${PROJECT_BINARY_DIR}/python;TICKWORK_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
# It compiles everything twice, so it starts first.
set_tests_properties(python_install PROPERTIES COST 100)
