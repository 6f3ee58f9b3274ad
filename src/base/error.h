/* A function that can fail returns false or NULL and fills in the caller's error. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/macros.h"

/* As in eu-stack, but for the alarm. */
enum exit_status {
    EXIT_COMPLETE = 0,
    EXIT_INCOMPLETE = 1,
    EXIT_NOTHING = 2,
    EXIT_ALARM = 3,
    EXIT_USAGE = 64,
    EXIT_OVERDUE = 124, /* as in timeout(1) */
};

enum { ERROR_MESSAGE_SIZE = 1024 };

/* The message names the cause and, where there is one, the cure. */
struct error {
    char message[ERROR_MESSAGE_SIZE];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* For `return FAIL(error, ...);` */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)

_Noreturn void die_out_of_memory(void);

/* Zeroed, and never NULL. */
void *allocate_or_die(size_t size);

#endif
