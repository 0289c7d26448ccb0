find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(gpumr_test_support STATIC ${support})
target_include_directories(gpumr_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gpumr_test_support PUBLIC gpumr_host GTest::gtest)
set_source_files_properties(support/files.cpp PROPERTIES COMPILE_DEFINITIONS
                                                         GPUMR_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# gpumr_tests(FOLDER) builds a folder's tests as one program, named as in formats_codecs_tests.
function(gpumr_tests folder)
  string(REPLACE "/" "_" name ${folder}_tests)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  # Tests take longer to optimize than to run.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE gpumr_test_support GTest::gtest_main ${ARGN})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600 LABELS ${folder})
endfunction()

gpumr_tests(core)

# formats
gpumr_tests(formats/codecs)
gpumr_tests(formats/containers)
gpumr_tests(formats/table)

# kernels
gpumr_tests(kernels)
add_test(NAME gpu_failures COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kernels/failures $<TARGET_FILE:gpumr>)
set_tests_properties(gpu_failures PROPERTIES LABELS kernels SKIP_RETURN_CODE 77 TIMEOUT 600)

# host
gpumr_tests(host/aggregate)
gpumr_tests(host/fs)
gpumr_tests(host/jobs gpumr_dep::utf8proc gpumr_dep::zlib)
gpumr_tests(host/merge)

# The whole program
gpumr_tests(cli gpumr_cli gpumr_dep::json)
target_compile_definitions(cli_tests PRIVATE GPUMR_PROGRAM="$<TARGET_FILE:gpumr>")
add_dependencies(cli_tests gpumr_program)
add_subdirectory(examples)
add_subdirectory(fuzz)
