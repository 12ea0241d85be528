#include "c/twice.h"

int main(void) { return twice(0); }
