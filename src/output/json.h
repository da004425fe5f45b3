// Writes JSON to a stream. `key` names a member, and is NULL in an array and at the top.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// Start with {.stream = stream}.
typedef struct {
    FILE *stream;
    unsigned depth;
    bool needs_comma;
    bool is_one_line;
} Json;

void json_begin_object(Json *json, const char *key);
void json_end_object(Json *json);
void json_begin_array(Json *json, const char *key);
void json_end_array(Json *json);

// NULL is written as null. Invalid UTF-8 becomes U+FFFD, and nothing can steer a terminal.
void json_text(Json *json, const char *key, const char *text);
void json_unsigned(Json *json, const char *key, uint64_t value);
void json_signed(Json *json, const char *key, int64_t value);
void json_number(Json *json, const char *key, double value);
void json_bool(Json *json, const char *key, bool value);
