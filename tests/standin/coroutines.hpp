#pragma once

// A coroutine for each thread of a block.
namespace standin {

// Runs `body`, which never returns, up to its first yield.
void start(unsigned thread, void (*body)());
void resume(unsigned thread);
// Called by that thread's own coroutine.
void yield(unsigned thread);

}  // namespace standin
