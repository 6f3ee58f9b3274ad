/* Methods: their names, their files and their tables of lines. */
#ifndef JVM_METHODS_H
#define JVM_METHODS_H

#include "jvm/tables.h"

struct jvm_method {
    uint64_t address;
    uint64_t klass;
    uint64_t pool;
    uint64_t bytecodes;
    uint32_t code_size;
    const char *class_name; /* "java.lang.Object" */
    const char *name;       /* "wait" */
    const char *function;   /* "java.lang.Object.wait" */
    const char *file;       /* NULL if the class does not say */
    bool is_native;
    bool is_hidden;  /* from a Throwable */
    bool is_library; /* not the user's own code */
    bool has_lines;
};

/* NULL unless a Method is there. It lasts for the snapshot. */
const struct jvm_method *jvm_method_at(const struct jvm *jvm, uint64_t address);

/* 0 when unknown. */
uint32_t jvm_line_of(const struct jvm *jvm, const struct jvm_method *method, int32_t bci);

#endif
