// Makes its call while it is being loaded.
globalThis.whileLoading();
