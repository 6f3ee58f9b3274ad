/* The native half of Bridge.java. */
#define _GNU_SOURCE
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static JavaVM *vm;

__attribute__((noinline)) void bridge_run(JNIEnv *env, jobject task)
{
    jclass runnable = (*env)->FindClass(env, "java/lang/Runnable");
    (*env)->CallVoidMethod(env, task, (*env)->GetMethodID(env, runnable, "run", "()V"));
    (*env)->DeleteLocalRef(env, runnable);
}

JNIEXPORT void Java_Bridge_callBack(JNIEnv *env, jclass owner, jobject task)
{
    bridge_run(env, task);
}

void *bridge_thread(void *task)
{
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "attached", NULL};
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &arguments);
    bridge_run(env, task);
    return NULL;
}

JNIEXPORT void Java_Bridge_callBackOnNewThread(JNIEnv *env, jclass owner, jobject task)
{
    pthread_t thread;
    (*env)->GetJavaVM(env, &vm);
    pthread_create(&thread, NULL, bridge_thread, (*env)->NewGlobalRef(env, task));
}

void bridge_handler(int number)
{
    for (;;)
        pause();
}

JNIEXPORT void Java_Bridge_trapSignal(JNIEnv *env, jclass owner)
{
    signal(SIGUSR1, bridge_handler);
}

JNIEXPORT jint Java_Bridge_tid(JNIEnv *env, jclass owner)
{
    return gettid();
}
