/*
 * Java's classes, given by their Klass, and their fields. Names must be literals, and "|" divides
 * those that different releases use.
 */
#ifndef JVM_CLASSES_H
#define JVM_CLASSES_H

#include "jvm/tables.h"

struct jvm_java_field {
    uint32_t offset; /* in the object or, if it is static, in the class's own object */
    char type;       /* as in a signature, but 'L' for arrays too; 0 if there is no such field */
    bool is_static;
};

bool jvm_is_class(const struct jvm *jvm, uint64_t klass);
/* Whether it has one of these names, or a superclass has. */
bool jvm_extends(const struct jvm *jvm, uint64_t klass, const char *names);
/* For people: "Map.Entry", "int[]". Never NULL. */
const char *jvm_short_class_name(const struct jvm *jvm, uint64_t klass);

/* A class of the JDK's own that extends that one directly; 0 if it is not loaded. */
uint64_t jvm_find_subclass(const struct jvm *jvm, uint64_t super, const char *names);
/* The same, but quicker, for one that keeps an object in a static field. */
uint64_t jvm_find_singleton(const struct jvm *jvm, uint64_t super, const char *names);
/* The class java.lang.Object, from any other. */
uint64_t jvm_root_class(const struct jvm *jvm, uint64_t klass);

/* A superclass's field comes first, so that a program's own cannot hide the library's. After a
 * leading ".", only the class's own count. */
struct jvm_java_field jvm_find_field(const struct jvm *jvm, uint64_t klass, const char *names);

/* Return false to stop. */
typedef bool jvm_field_visitor(void *context, const char *name, struct jvm_java_field field);
/* Those that the class itself declares. */
void jvm_each_field(const struct jvm *jvm, uint64_t klass, jvm_field_visitor *visit, void *context);

/* Whether the name is among those that "|" divides. False for NULL. */
bool jvm_is_among(const char *name, const char *names);

#endif
