/* A Node-API addon whose export calls its argument. The API is stable, so it needs no headers. */
#include <stddef.h>

typedef void *handle;
typedef handle callback(handle env, handle info);

int napi_get_cb_info(handle env, handle info, size_t *count, handle *arguments, handle *receiver,
                     void **data);
int napi_call_function(handle env, handle receiver, handle function, size_t count,
                       const handle *arguments, handle *result);
int napi_create_function(handle env, const char *name, size_t length, callback *function,
                         void *data, handle *result);
handle addon_relay(handle env, handle info);
handle napi_register_module_v1(handle env, handle exports);

handle addon_relay(handle env, handle info)
{
    size_t count = 1;
    handle next = NULL;
    handle receiver = NULL;
    handle result = NULL;
    napi_get_cb_info(env, info, &count, &next, &receiver, NULL);
    napi_call_function(env, receiver, next, 0, NULL, &result);
    return result;
}

handle napi_register_module_v1(handle env, handle exports)
{
    napi_create_function(env, "", 0, addon_relay, NULL, &exports);
    return exports;
}
