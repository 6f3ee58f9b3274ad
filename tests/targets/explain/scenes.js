// Node programs that hang, or only look it.
'use strict';
const childProcess = require('child_process');
const fs = require('fs');
const net = require('net');

function announce(role) {
  fs.writeSync(1, JSON.stringify([role, fs.readlinkSync('/proc/thread-self')]) + '\n');
}

const scenes = {
  flood() {
    announce('child');
    for (;;) fs.writeSync(2, 'warning: something is wrong\n'.repeat(1000));
  },
  lost_notify() {
    announce('main');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  },
  unopened_fifo() {
    childProcess.execFileSync('mkfifo', ['settings']);
    announce('main');
    fs.readFileSync('settings');
  },
  idle_server() {
    net.createServer().listen(0, '127.0.0.1', () => announce('main'));
  },
};

scenes[process.argv[2]]();
