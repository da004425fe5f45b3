// The allocator's habits.
#pragma once

// Gives freed memory back to the system, which the allocator does not always do by itself.
void memory_return_unused(void);
