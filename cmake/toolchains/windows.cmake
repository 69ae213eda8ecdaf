# Windows on x86-64, by Debian's gcc-mingw-w64-x86-64-win32. That flavour has no POSIX threads to fall back on.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-win32)
