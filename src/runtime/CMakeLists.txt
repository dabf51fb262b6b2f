target_sources(ritz PRIVATE
  context.c device.c feed.c launch.c pool.c profile.c replay.c status.c
  cpu/backend.c cpu/blas.c cpu/lapack.c cpu/loop.c)
if(RITZ_HAVE_CUDA)
  target_sources(ritz-cuda PRIVATE cuda/backend.c cuda/blas.c cuda/launch.cu cuda/solver.c)
  target_link_libraries(ritz-cuda PRIVATE ${CMAKE_DL_LIBS})
endif()
