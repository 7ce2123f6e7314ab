# Compiles `source` into `owner` once more, with `ARGN` as flags, under its own Eigen namespace.
function(effclust_add_isa owner source isa)
  set(target ${owner}_${isa})
  add_library(${target} OBJECT ${source})
  effclust_configure(${target} effclust_eigen_${isa})
  # Optimised in every build type: left uninlined, a std:: function could be linked in wide form.
  target_compile_options(${target} PRIVATE -O3 ${ARGN})
  target_compile_definitions(${target} PRIVATE
    EIGEN_NO_DEBUG EIGEN_NO_IO EFFCLUST_ISA_NAME="${isa}" EFFCLUST_ISA_TABLE=${isa}_table)
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_sources(${owner} PRIVATE $<TARGET_OBJECTS:${target}>)
  target_compile_definitions(${owner} PRIVATE EFFCLUST_HAS_${isa})
endfunction()

# Compiles `source` into `owner` for each instruction set of the target processor.
function(effclust_add_for_each_isa owner source)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    # Each table turns off what lies above it, which a -march of the host project may have turned on.
    effclust_add_isa(${owner} ${source} baseline -mno-avx)
    effclust_add_isa(${owner} ${source} avx2 -mavx2 -mfma -mno-avx512f)
    # g++ 12 sees uninitialised values inside its own AVX-512 headers.
    effclust_add_isa(${owner} ${source} avx512
      -mfma -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx512vnni
      $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> -Wno-uninitialized)
  else()
    effclust_add_isa(${owner} ${source} baseline)
  endif()
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    effclust_add_isa(${owner} ${source} neon_dot -march=armv8.2-a+dotprod)
  endif()
endfunction()
