# Stops unless the variable `found` is true, and names the package that provides `what` on each system.
function(tickwork_require found what debian fedora arch)
  if(NOT ${found})
    message(FATAL_ERROR "Tickwork needs ${what}, which was not found. Install it, and try again:\n"
                        "  Debian, Ubuntu: apt-get install ${debian}\n"
                        "  Fedora: dnf install ${fedora}\n"
                        "  Arch: pacman -S ${arch}\n")
  endif()
endfunction()
