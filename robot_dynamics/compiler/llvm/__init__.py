"""Programs as LLVM IR, and that IR as machine code in this process."""
