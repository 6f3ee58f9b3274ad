/* The native half of Beyond.java. */
#include <jni.h>
#include <pthread.h>

static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;

JNIEXPORT void JNICALL Java_Beyond_lockNatively(JNIEnv *env, jclass class)
{
    (void)env;
    (void)class;
    pthread_mutex_lock(&device_lock);
}
