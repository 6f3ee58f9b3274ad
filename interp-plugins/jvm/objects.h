/*
 * Java's objects, given by their present addresses. 0 stands both for null and for what cannot be
 * read, and every function takes it, so a chain of fields needs one check, at its end. Whatever is
 * handed out has been seen to have a class.
 */
#ifndef JVM_OBJECTS_H
#define JVM_OBJECTS_H

#include "jvm/classes.h"

/* A collection that stops the world sets references before it moves their objects. No object is
 * read during one. */
bool jvm_is_moving_objects(const struct jvm *jvm);

/* ---- The way in ---- */

/* From a word of the JVM's own that the collector keeps up to date. */
uint64_t jvm_root(const struct jvm *jvm, uint64_t slot);
/* From a member that is an oop or an OopHandle, depending on the release. */
uint64_t jvm_root_in(const struct jvm *jvm, uint64_t base, const char *names);

/* Return true for the one that is sought. */
typedef bool jvm_object_test(const struct jvm *jvm, uint64_t object, const void *context);
/* Among those that the words of a stack may stand for. The test has to tell the right one from
 * what is left of earlier calls. */
uint64_t jvm_search_stack(const struct jvm *jvm, struct pps_range words, jvm_object_test *test,
                          const void *context);

/* ---- Objects ---- */

uint64_t jvm_class_of(const struct jvm *jvm, uint64_t object);

static inline bool jvm_is_a(const struct jvm *jvm, uint64_t object, const char *class_names)
{
    return jvm_extends(jvm, jvm_class_of(jvm, object), class_names);
}

/* The object in a field, and the whole number or boolean in one. */
uint64_t jvm_ref(const struct jvm *jvm, uint64_t object, const char *names);
int64_t jvm_number(const struct jvm *jvm, uint64_t object, const char *names);
/* The same for static fields. */
uint64_t jvm_static_ref(const struct jvm *jvm, uint64_t klass, const char *names);
int64_t jvm_static_number(const struct jvm *jvm, uint64_t klass, const char *names,
                          int64_t otherwise);

/* The object itself if it is of that class, or one that it wraps in up to two layers. */
uint64_t jvm_unwrap(const struct jvm *jvm, uint64_t object, const char *class_names);

/* The class that a java.lang.Class stands for; 0 for any other object. */
uint64_t jvm_class_in_mirror(const struct jvm *jvm, uint64_t object);
/* Whether the java.lang.Class of that class refers to the object, from any field. */
bool jvm_mirror_holds(const struct jvm *jvm, uint64_t klass, uint64_t object);

/* In bytes, of an object's fixed part. */
uint64_t jvm_instance_size(const struct jvm *jvm, uint64_t object);

/* ---- Arrays and strings ---- */

struct jvm_array {
    uint64_t items;
    uint32_t length;
    uint8_t width;
    bool has_objects;
};

/* Empty for anything else. */
struct jvm_array jvm_array(const struct jvm *jvm, uint64_t object);
/* 0 past the end. */
uint64_t jvm_item(const struct jvm *jvm, const struct jvm_array *array, uint64_t index);

/* As UTF-8 for the snapshot, cut if it is long. NULL unless it is a String or a char[]. */
const char *jvm_string(const struct jvm *jvm, uint64_t object);

#endif
