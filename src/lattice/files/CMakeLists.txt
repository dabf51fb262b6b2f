pkg_check_modules(Zlib REQUIRED IMPORTED_TARGET GLOBAL zlib)
pkg_check_modules(Expat REQUIRED IMPORTED_TARGET GLOBAL expat)
target_link_libraries(ritz PRIVATE PkgConfig::Zlib PkgConfig::Expat)
target_sources(ritz PRIVATE lime.c milc.c nersc.c read.c stored.c write.c xml.c)
