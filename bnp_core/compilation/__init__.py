"""The kernel decorator, SIMD vectors and source hashes."""
