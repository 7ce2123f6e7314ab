file(GLOB test_sources CONFIGURE_DEPENDS cpp/*.cpp)
add_executable(effclust_tests ${test_sources})
effclust_configure(effclust_tests effclust_eigen)
target_link_libraries(effclust_tests PRIVATE effclust Threads::Threads)

# The whole suite runs on each instruction set, and is skipped for one that the CPU lacks.
foreach(isa baseline avx2 avx512 neon_dot)
  if(TARGET effclust_${isa})
    add_test(NAME ${isa} COMMAND effclust_tests)
    set_tests_properties(${isa} PROPERTIES ENVIRONMENT EFFCLUST_ISA=${isa} SKIP_RETURN_CODE 77)
  endif()
endforeach()

add_executable(effclust_speed EXCLUDE_FROM_ALL speed/kernels.cpp)
effclust_configure(effclust_speed effclust_eigen)
effclust_add_for_each_isa(effclust_speed speed/limits.cpp)
target_link_libraries(effclust_speed PRIVATE effclust)
