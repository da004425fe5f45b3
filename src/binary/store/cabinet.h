// The archives in which symbol stores keep compressed files, such as NAME.pd_.
#pragma once

#include "base/file.h"

// The first file in it, in memory. NULL if it is damaged, over 2 GiB, or compressed with anything
// but MSZIP. Consumes `cabinet`, which may be NULL.
File *cabinet_unpack(File *cabinet);
