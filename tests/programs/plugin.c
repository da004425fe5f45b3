// A library whose busy function is named by -DNAME.
#include "burn.h"

#ifndef NAME
#define NAME plugin_work
#endif

KEEP void NAME(double milliseconds) {
    burn(milliseconds);
}

void plugin_enter(double milliseconds) {
    NAME(milliseconds);
    NO_TAIL_CALL();
}
