# A program of somebody else's. With EFFCLUST_SOURCE it adds the library as a subdirectory, and
# otherwise it finds the installed package. It has an Eigen of its own, and flags of its own.
cmake_minimum_required(VERSION 3.22)
project(downstream CXX)

if(EFFCLUST_SOURCE)
  add_subdirectory(${EFFCLUST_SOURCE} effclust)
else()
  find_package(effclust 0.1 REQUIRED)
endif()
find_package(Eigen3 3 REQUIRED NO_MODULE)

foreach(property INTERFACE_COMPILE_OPTIONS INTERFACE_COMPILE_DEFINITIONS)
  get_target_property(leaked effclust::effclust ${property})
  if(leaked)
    message(FATAL_ERROR "effclust passes on ${property}: ${leaked}")
  endif()
endforeach()
if(TARGET effclust_tests OR TARGET _core)
  message(FATAL_ERROR "effclust has added its tests or its Python module.")
endif()

add_library(every_algorithm SHARED every_algorithm.cpp)
target_link_libraries(every_algorithm PRIVATE effclust::effclust Eigen3::Eigen)
add_executable(host host.cpp)
target_link_libraries(host PRIVATE every_algorithm)

# The program from the manual, as it stands there.
file(READ ${CMAKE_CURRENT_SOURCE_DIR}/../../docs/cpp.md page)
string(REGEX MATCH "```cpp\n([^`]*)```" _ "${page}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/manual.cpp "${CMAKE_MATCH_1}")
add_executable(manual ${CMAKE_CURRENT_BINARY_DIR}/manual.cpp)
target_link_libraries(manual PRIVATE effclust::effclust)

enable_testing()
add_test(NAME host COMMAND host)
add_test(NAME manual COMMAND manual)
