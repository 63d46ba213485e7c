title: Handwritten digits, 8 × 8
credit: E. Alpaydin and C. Kaynak (UCI).
licence: Distributed in scikit-learn (BSD-3-Clause).
conversion: None.

sources:
  - wheel: scikit-learn==1.9.1
    originals:
      scikit_learn-1.9.1-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl: 52a0703bbc07ad27f560fa63fa68e4c54dd735bfbbf65b4dd3c225dc7547b6df

files:
  features/digits.csv.gz:
    sha256: 6ebb3d2fee246a4e99363262ddf8a00a3c41bee6014c373ed9d9216ba7f651b8
    size: 57523
    from: [scikit_learn-1.9.1-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl]
    convert: archives.decompress_gzip
    with: {name: datasets/data/digits.csv.gz}
