// The places that _NT_SYMBOL_PATH, _NT_ALT_SYMBOL_PATH and DEBUGINFOD_URLS name. One thread at a
// time may use them.
#pragma once

#include "base/terminal.h"
#include "binary/store/symbol_store.h"

// Gives NULL if none of the variables is set. Progress is shown on `terminal`.
Error *symbol_servers_create(Terminal terminal, SymbolServers **servers);
void symbol_servers_destroy(SymbolServers *servers);

// In these, `servers` may be NULL. They are true if a file was taken.
bool symbol_servers_find_windows(SymbolServers *servers, const WantedFile *wanted);
// The wanted key is a build id, and the name "debuginfo" or "executable". `label` is for the user.
bool symbol_servers_find_elf(SymbolServers *servers, const WantedFile *wanted, const char *label);

// Sentences on what went wrong, each with a space after it; "" if nothing did.
const char *symbol_servers_problems(SymbolServers *servers);
