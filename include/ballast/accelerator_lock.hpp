// Shares accelerators and semaphores among tasks of fixed priority, after chapter 2 of Wu,
// "Increasing Utilization and Throughput of Accelerators in Heterogeneous Computing for Big Data
// Analytics" (2020). The rules are our reconstruction from its abstract and outline.
//
// Priority ceilings bound how long a task is blocked, but a held resource shuts lower tasks out of
// all the others, so accelerators stand idle. Here a held accelerator shuts out only the tasks up
// to its bar: lowering the bar trades blocking for utilization.
//
// One set of rules carries a lock for threads and a simulator, and the analysis bounds what they
// allow. Plain C++.

#pragma once

#include <ballast/accelerator_lock/analysis.hpp>
#include <ballast/accelerator_lock/lock.hpp>
#include <ballast/accelerator_lock/simulator.hpp>
