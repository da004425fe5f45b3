// Folded stacks, as flame graph tools read them: "process;outermost;...;innermost COUNT".
#pragma once

#include "query/selection.h"

#include <stdio.h>

Error *folded_write(FILE *stream, const Selection *selection);
