include(GoogleTest)

# A GoogleTest program named <name>_test. Tests are built unoptimised, which halves the build.
function(accelscope_test name)
  add_executable(${name}_test ${ARGN})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE accelscope_internal test_support GTest::gmock_main)
  if(NOT ACCELSCOPE_SANITIZE)
    target_compile_options(${name}_test PRIVATE -O0)
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300)
endfunction()

accelscope_add_folders()
