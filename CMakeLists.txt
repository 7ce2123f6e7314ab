cmake_minimum_required(VERSION 3.22)
project(effclust VERSION 0.1.0 LANGUAGES CXX)

option(EFFCLUST_PYTHON "Build the Python extension" OFF)
option(EFFCLUST_TESTS "Build the C++ tests and the speed test" ${PROJECT_IS_TOP_LEVEL})
option(EFFCLUST_INSTALL "Install the library and its CMake package" ${PROJECT_IS_TOP_LEVEL})
option(EFFCLUST_STRICT "Treat warnings as errors" OFF)
option(EFFCLUST_UNITY "Compile related files together, which reads shared headers once" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(MSVC)
  message(FATAL_ERROR "effclust needs g++ or clang++. On Windows, use clang++ (not clang-cl).")
endif()

find_package(Threads REQUIRED)

# How our own code is compiled. Nothing here reaches a program that links the library.
function(effclust_configure target eigen_namespace)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} BEFORE PRIVATE
    ${effclust_SOURCE_DIR}/cpp/src ${effclust_SOURCE_DIR}/cpp/include)
  target_include_directories(${target} SYSTEM BEFORE PRIVATE
    ${effclust_SOURCE_DIR}/third_party/eigen)
  target_compile_definitions(${target} PRIVATE
    Eigen=${eigen_namespace} EIGEN_FAST_MATH=0 EIGEN_DONT_PARALLELIZE
    EFFCLUST_VERSION="${effclust_VERSION}")
  # The exact distance must not be fused or reordered, whatever flags the host project sets.
  target_compile_options(${target} PRIVATE
    -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math
    -Wall -Wextra -Wshadow -Wno-ignored-attributes $<$<BOOL:${EFFCLUST_STRICT}>:-Werror>)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/src/*.cpp)
list(FILTER sources EXCLUDE REGEX "kernels/table\\.cpp$")
add_library(effclust STATIC ${sources})
add_library(effclust::effclust ALIAS effclust)
effclust_configure(effclust effclust_eigen)
target_include_directories(effclust INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(effclust PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

include(cmake/kernels.cmake)
effclust_add_for_each_isa(effclust cpp/src/kernels/table.cpp)

if(EFFCLUST_INSTALL)
  include(cmake/install.cmake)
endif()

if(EFFCLUST_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS OPT_SIZE ${bindings})
  effclust_configure(_core effclust_eigen)
  target_link_libraries(_core PRIVATE effclust)
  set_target_properties(_core PROPERTIES UNITY_BUILD ${EFFCLUST_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  install(TARGETS _core DESTINATION effclust)
endif()

if(EFFCLUST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
