// Reading the small text files of /proc and /sys.
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

typedef VECTOR(uint32_t) NumberList;

// Gives the contents without a final newline, held in `out`; NULL if the file cannot be read.
const char *procfs_read(Buffer *out, const char *path_format, ...) PRINTF_LIKE(2, 3);
// The number that a file starts with, or `fallback`.
int64_t procfs_number(const char *path, int64_t fallback);

// In text of "Name:  value" lines, the value; it ends at its newline. "" if there is no such line.
const char *procfs_field(const char *text, const char *name);
// In the text of a stat file, field `number` as proc(5) counts them, from 3; "" if there is none.
const char *procfs_stat_field(const char *text, unsigned number);

// Replaces `numbers` with the entries of a directory whose names are numbers.
bool procfs_list_numbers(NumberList *numbers, const char *path_format, ...) PRINTF_LIKE(2, 3);
// Appends the members of a list such as "0-3,8".
bool procfs_parse_ranges(const char *text, NumberList *numbers);
