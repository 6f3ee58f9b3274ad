/** The functions of bridge.c. */
final class Bridge {
    static {
        System.load(System.getProperty("bridge"));
    }

    static native void callBack(Runnable task);

    static native void callBackOnNewThread(Runnable task);

    /** From now on, SIGUSR1 makes the thread that gets it block in the handler. */
    static native void trapSignal();

    static native int tid();
}
