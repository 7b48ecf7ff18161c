# The optional native build. The Python product never needs it. See docs/compiler.md.
cmake_minimum_required(VERSION 3.20)

file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)*" version "${version}")
project(ttnn-validate VERSION ${version} LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

# Debian and Ubuntu keep each LLVM in a folder of its own, where CMake does not look.
file(GLOB installed_llvms /usr/lib/llvm-*)
list(SORT installed_llvms COMPARE NATURAL ORDER DESCENDING)
find_package(MLIR REQUIRED CONFIG PATHS ${installed_llvms})
message(STATUS "Using MLIR ${LLVM_PACKAGE_VERSION} in ${MLIR_DIR}")

# It links no MLIR library. Every symbol comes from the tool that loads it, so that there is one registry of passes.
add_library(TTNNValidatePlugin MODULE lib/GraphCapturePass.cpp lib/Plugin.cpp lib/Process.cpp lib/Validator.cpp)
set_target_properties(TTNNValidatePlugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(TTNNValidatePlugin PRIVATE include)
target_include_directories(TTNNValidatePlugin SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
separate_arguments(llvm_definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
target_compile_options(TTNNValidatePlugin PRIVATE ${llvm_definitions} -Wall -Wextra -fno-exceptions)
target_compile_definitions(TTNNValidatePlugin PRIVATE TTNN_VALIDATE_VERSION="${PROJECT_VERSION}")
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(TTNNValidatePlugin PRIVATE -fno-rtti)
endif()
if(NOT LLVM_ENABLE_ASSERTIONS)
  target_compile_definitions(TTNNValidatePlugin PRIVATE NDEBUG)
endif()
install(TARGETS TTNNValidatePlugin LIBRARY DESTINATION lib)

# For programs in C++ that read .ttnv files. The plugin does not.
set(schema ${PROJECT_SOURCE_DIR}/include/ttnn-validate/ttnv.fbs)
find_program(FLATC flatc)
if(FLATC)
  set(generated ${PROJECT_BINARY_DIR}/include/ttnn-validate)
  add_custom_command(
    OUTPUT ${generated}/ttnv_generated.h
    COMMAND ${FLATC} --cpp --scoped-enums -o ${generated} ${schema}
    DEPENDS ${schema}
    VERBATIM)
  add_custom_target(schema ALL DEPENDS ${generated}/ttnv_generated.h)
  install(FILES ${generated}/ttnv_generated.h DESTINATION include/ttnn-validate)
  set(lit_parameters --param flatc=${FLATC})
else()
  message(STATUS "No flatc, so no code is generated from the schema")
endif()
install(FILES ${schema} DESTINATION include/ttnn-validate)

find_program(MLIR_OPT mlir-opt HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH DOC "The tool that tests load the plugin in")
if(MLIR_OPT)
  add_custom_target(
    check
    COMMAND tools/make-venv ${PROJECT_SOURCE_DIR}/.venv main test
    COMMAND .venv/bin/lit --verbose --succinct --show-unsupported test/lit
            --param plugin=$<TARGET_FILE:TTNNValidatePlugin>
            --param mlir_opt=${MLIR_OPT} --param output=${PROJECT_BINARY_DIR}/test ${lit_parameters}
    DEPENDS TTNNValidatePlugin
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    USES_TERMINAL VERBATIM)
else()
  message(STATUS "No mlir-opt in ${LLVM_TOOLS_BINARY_DIR}, so there is no check target; set MLIR_OPT")
endif()
