# The default: one binary for every processor of its family, which picks its kernels at run time.
set(ABUT_DISPATCH ON CACHE BOOL "")
