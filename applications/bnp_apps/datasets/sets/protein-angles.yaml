title: Backbone angles of 1,761 protein chains
credit: Coordinates from the wwPDB, as selected in arronelab/PDownB.
licence: CC0 1.0.
conversion: >-
  First model and conformer; one chain from each cluster at 50% identity (MMseqs2), listed below. A
  row needs N, CA, C and O in the residue and both neighbours, and both peptide bonds. DSSP states
  are MDTraj's. The split follows a hash of the entry's id. The subsets keep well-ordered residues:
  all of them, those outside helices and strands (loop), or the loops of 100 chains (small).

sources:
  - github: arronelab/PDownB
    commit: 47c6f98fb3d244d80add2c2af0dc5ddc12fb6447
    originals:
      (archive): null

files:
  ramachandran/all.train.csv:
    sha256: 3d423e0452fcc090986c55964e3fea1590804d43b9865ec371ef0bf70797746c
    size: 7201316
    from: ['dataset:ramachandran/angles.tsv.gz']
    convert: proteins.select_subset
    with: {split: train}
  ramachandran/all.test.csv:
    sha256: 72f7ea329ab3a8f1117ab1770af028c29d305495d3ec3aaf2c8b2ea9162479e1
    size: 1657940
    from: ['dataset:ramachandran/angles.tsv.gz']
    convert: proteins.select_subset
    with: {split: test}
  ramachandran/loop.train.csv:
    sha256: 5d82509ef1260723b016840c0309282a76b793c2c4a7f91b9a566e4e39ecb74a
    size: 2901121
    from: ['dataset:ramachandran/angles.tsv.gz']
    convert: proteins.select_subset
    with: {split: train, leave_out: [H, E]}
  ramachandran/loop.test.csv:
    sha256: 5332b41200f6f2d01025bfa402d4efbd8c5018c468c414797b15fd9ecc9a7f3b
    size: 674995
    from: ['dataset:ramachandran/angles.tsv.gz']
    convert: proteins.select_subset
    with: {split: test, leave_out: [H, E]}
  ramachandran/small.train.csv:
    sha256: afd4f4f60bb1191c21571dd6a6a51e223fd2351f75b1f2b59fe7afc8b54d8c76
    size: 207886
    from: ['dataset:ramachandran/angles.tsv.gz']
    convert: proteins.select_subset
    with: {split: train, leave_out: [H, E], first_bucket: 95}
  ramachandran/angles.tsv.gz:
    sha256: 8593648ca4113db2f99c3ba0a739e1d297eaac01ad08d86ab249554c2fc886c3
    size: 4483361
    from: [(archive)]
    convert: proteins.build_angle_table
    with:
      chains: >-
        1a3a:C 1ail:A 1ako:A 1akz:A 1bgf:A 1bk7:A 1byr:A 1cqy:A 1dun:A 1e6i:A 1ejg:A 1ep0:A 1es9:A
        1eyh:A 1f2t:A 1f2t:B 1f5z:A 1f60:A 1f60:B 1f94:A 1faz:A 1fcg:A 1fns:A 1fsf:A 1g8q:A 1geq:B
        1gk6:A 1gl2:B 1gl2:C 1gl2:D 1gpq:B 1gqz:A 1gyb:A 1gyu:A 1hz6:A 1igq:D 1iib:A 1inl:C 1ixl:A
        1j27:A 1j7g:A 1jcd:B 1jfl:A 1jy3:N 1jy3:O 1jy3:S 1k8u:A 1khq:A 1kwb:B 1lm8:B 1lm8:C 1lm8:V
        1lu9:A 1lx7:A 1m3s:B 1mf7:A 1mg6:A 1mkk:B 1mr7:A 1mtp:A 1mtp:B 1mzl:A 1n99:B 1nog:A 1nxo:A
        1o0w:B 1o22:A 1o3u:A 1o5j:A 1o6a:A 1ogh:B 1ojx:E 1olr:A 1oqf:A 1or7:A 1or7:C 1otk:A 1p2f:A
        1p5v:B 1pdo:A 1pqe:A 1pvx:A 1pyo:C 1pyo:D 1q5u:Z 1q6h:A 1qto:A 1r1g:A 1r26:A 1r29:A 1r4b:A
        1r8o:A 1r8o:B 1rc9:A 1ryb:A 1s2t:A 1s4k:A 1ssh:A 1t6t:2 1tc5:A 1thx:A 1tks:A 1tqg:A 1tw9:F
        1twd:B 1tzv:A 1u07:A 1u0k:A 1u3y:A 1u53:A 1u69:A 1u7i:A 1u9c:A 1uai:A 1uaj:A 1uoy:A 1uxo:A
        1v1h:A 1v6z:A 1v9t:A 1vav:A 1vgg:A 1vh5:A 1vjn:A 1vk4:A 1vka:A 1vla:A 1vq3:C 1w4v:A 1w8z:A
        1w9a:B 1wde:A 1weh:A 1wko:A 1wlg:A 1wu9:B 1wwi:A 1x25:B 1xkp:A 1xkp:B 1xkp:C 1xly:A 1xqo:A
        1xte:A 1xwg:B 1y0k:A 1y12:C 1y2t:A 1y6x:A 1yac:A 1yhf:A 1yll:D 1yp5:A 1yqh:A 1ytl:A 1yvo:B
        1yyh:A 1yzf:A 1zce:A 1zkr:A 1zlb:A 1zmm:B 1zpw:X 1zvb:A 1zvt:B 1zwy:B 1zwz:A 1zx6:A 1zxt:A
        2a10:C 2a35:A 2a4v:A 2a50:B 2a67:B 2a6b:A 2aal:B 2ah1:H 2ah1:B 2ah5:A 2ahn:A 2an1:B 2apj:A
        2asu:B 2b0a:A 2b49:A 2bcm:B 2beq:D 2bf5:A 2bfx:B 2bfx:D 2bjv:A 2bk8:A 2bkr:A 2bsz:A 2bt2:A
        2bv9:A 2c6u:A 2cgh:B 2cgq:A 2chc:A 2ci9:A 2cl3:A 2co3:B 2co6:B 2cov:D 2cu5:A 2cv3:A 2cwq:A
        2cwr:A 2cwy:A 2cxc:A 2cxh:A 2d1l:A 2d2r:A 2d4p:A 2d7j:A 2dbb:B 2e0j:A 2e0t:A 2e4l:A 2e64:B
        2ecr:A 2eey:A 2egj:A 2ehg:A 2ekc:B 2eky:B 2erw:A 2f1n:A 2f51:A 2f6l:A 2f9f:A 2f9h:A 2fa8:B
        2fb6:A 2fbn:A 2fbq:A 2fc3:A 2fe7:B 2fg1:A 2fhp:A 2fi9:A 2fk9:A 2fl7:A 2fn9:A 2fp7:A 2fr2:A
        2frg:P 2fvh:A 2fxq:A 2fzp:A 2g6y:B 2g7o:A 2g7s:A 2gdn:A 2giy:A 2gkg:A 2gmq:A 2gpo:A 2gr8:A
        2gro:B 2gs5:A 2gw8:A 2gzq:A 2gzv:A 2h2r:A 2h3l:A 2h4p:A 2he7:A 2hkq:B 2hly:A 2hng:A 2hpl:A
        2hpw:A 2hq4:B 2huj:A 2hxi:B 2hy5:A 2hy5:B 2hy5:C 2hzf:A 2i4s:A 2i5d:A 2iai:A 2ibl:A 2ic6:B
        2ict:A 2icu:B 2id7:A 2ig8:B 2ikb:A 2imh:A 2isb:A 2iu5:A 2iuh:A 2ium:A 2ivy:A 2iwo:B 2iz6:A
        2j32:A 2j6f:A 2j7v:D 2j8b:A 2jem:A 2jgy:A 2jli:A 2nm0:A 2nml:A 2nmu:A 2npt:C 2npt:D 2nqo:B
        2nqo:C 2nr7:A 2nrk:A 2nrr:A 2nv5:A 2nwv:A 2nxc:A 2nyi:A 2o0y:C 2o4d:A 2o57:A 2o5u:A 2o70:F
        2o8p:A 2o9v:A 2oa2:A 2ob5:A 2oe0:A 2oeb:A 2oei:A 2omk:A 2omo:A 2omz:A 2omz:B 2or2:A 2ox7:A
        2ozv:B 2p2o:A 2p4d:A 2p4x:A 2p58:A 2p58:B 2p58:C 2p68:A 2p6o:A 2p91:A 2pbp:A 2pet:A 2pie:A
        2pst:X 2pyt:A 2q0t:A 2q33:A 2q33:B 2q34:A 2q48:B 2q4f:A 2q4i:A 2q8r:E 2q9v:A 2qht:A 2qjx:A
        2qk1:A 2qni:A 2qpw:A 2qq5:A 2qqy:A 2qs9:A 2qv8:A 2qwu:A 2r0s:A 2r2c:A 2r48:A 2r6q:A 2r6u:D
        2re2:B 2rem:C 2rfa:A 2rfr:A 2rh3:A 2rik:A 2v1t:A 2v4x:A 2v75:A 2v9t:A 2v9t:B 2ve8:D 2vga:A
        2vm2:C 2vq4:A 2vu8:E 2vu8:I 2vxq:A 2vy8:A 2w0i:A 2w2r:A 2w4c:A 2wb3:A 2wbn:A 2wj5:A 2wry:A
        2wuj:A 2wwe:A 2wz9:A 2wzt:A 2x36:C 2x3g:A 2x3m:A 2x4j:A 2x5p:A 2x8x:X 2x9z:A 2xgv:A 2xhf:A
        2xj4:A 2xmz:A 2xtp:A 2xty:A 2xws:A 2xx6:A 2xxn:A 2xze:A 2y2c:A 2y32:C 2y72:A 2y7s:A 2y7y:E
        2yh9:B 2ylb:C 2yle:A 2yva:A 2yvt:A 2ywi:A 2ywk:A 2zcm:B 2zf3:A 2zfy:A 2zgl:A 2zpm:A 2zu1:A
        2zvy:A 2zxj:A 3a0z:A 3a2z:A 3a57:A 3a5p:A 3a7l:A 3ag7:A 3apq:A 3aq2:A 3aub:A 3b02:A 3b33:A
        3b5o:A 3b8f:B 3bcy:A 3bed:A 3bn6:A 3bor:A 3bqe:A 3bxy:A 3bzt:A 3c0c:A 3c1d:B 3c4s:A 3c57:A
        3c8u:A 3can:A 3cc0:A 3ce7:A 3ci9:B 3cnr:B 3cnu:A 3csr:A 3ctg:A 3ctk:A 3cxr:A 3d2a:A 3d33:A
        3d6m:A 3d6m:B 3d95:A 3da0:B 3dal:A 3db0:B 3del:B 3dfg:A 3dgp:A 3dgp:B 3dkm:A 3dlq:I 3dlq:R
        3dml:A 3dnh:A 3do8:A 3dqp:A 3drz:A 3du1:X 3dwv:B 3e57:B 3e7h:A 3e7p:A 3eaz:A 3ec3:A 3efy:A
        3ejf:A 3ejg:A 3enu:A 3eoi:A 3er6:A 3erj:A 3esv:F 3ew1:B 3ewl:A 3exv:A 3ey6:A 3f02:B 3f02:D
        3f2z:A 3f40:A 3f62:A 3f6f:A 3f8x:B 3fau:B 3fb9:A 3fcn:A 3ffv:A 3fh2:A 3fkc:A 3fmy:A 3fn7:A
        3frr:A 3fs5:A 3fso:B 3ftd:A 3ftt:A 3fx7:B 3g98:A 3gax:A 3gbw:A 3gfp:A 3ghd:A 3ghj:A 3gmg:A
        3gnl:A 3gp7:A 3gpg:B 3h04:A 3h1z:A 3h6q:A 3h6r:A 3h6x:B 3h8k:A 3h9w:A 3hd4:A 3hdc:A 3he5:A
        3he5:B 3hfo:B 3hh7:A 3hi9:D 3hj2:A 3hk3:A 3hk4:A 3hkm:B 3hmt:A 3hn5:A 3hny:M 3hp4:A 3hr0:A
        3hro:A 3hrx:A 3hu5:A 3hwu:A 3hyq:A 3i0v:A 3i2v:A 3i47:A 3i5r:A 3i7m:A 3ibw:A 3id1:A 3ils:A
        3ios:A 3isr:B 3iu5:A 3iv4:A 3ivv:A 3ixr:A 3jrv:B 3jrz:A 3jsy:A 3ju0:A 3jxg:C 3jxo:B 3jzz:A
        3k6f:A 3k6y:A 3k7o:A 3k86:A 3k9o:A 3kbe:A 3kcw:A 3kfq:A 3kfq:C 3kgk:B 3kh7:A 3kop:F 3kor:B
        3kp8:A 3ksn:A 3kt2:A 3kug:A 3kx7:A 3kzd:A 3l32:B 3l34:B 3l3b:B 3l78:A 3l7o:B 3l9s:A 3l9u:A
        3laa:A 3lax:A 3le4:A 3lfh:B 3lfj:A 3lfp:A 3llb:A 3lq9:A 3ls0:A 3ltj:A 3lwg:B 3lxz:A 3lyh:B
        3lyp:B 3lyy:A 3lza:A 3m3p:A 3m5b:A 3m66:A 3m70:A 3m7f:A 3m7f:B 3m8j:A 3m9q:A 3mab:B 3me8:A
        3mea:A 3mf7:A 3ml3:A 3mo8:A 3mq0:B 3mvn:A 3mzz:A 3n0k:A 3n52:B 3n77:A 3n9g:L 3ndd:A 3ndd:B
        3ne0:A 3ngp:A 3njc:A 3nje:B 3njj:A 3nr5:A 3nrh:A 3nso:A 3nwc:A 3nzl:A 3o0a:B 3o1q:A 3o1z:A
        3o2h:A 3o48:A 3o5e:A 3o9o:B 3obu:A 3oiz:A 3omd:A 3omg:B 3on1:A 3on9:A 3onh:A 3onj:A 3ooo:A
        3osx:A 3ovk:A 3p4u:A 3p6j:A 3p8t:A 3p9a:A 3p9v:A 3pc6:B 3pd7:A 3pes:A 3ph9:B 3phg:A 3piw:A
        3pkv:A 3pm2:A 3psm:A 3pss:A 3pth:A 3pve:A 3q49:B 3q64:A 3q6b:A 3q6s:B 3q9d:A 3q9v:B 3qas:A
        3qc7:A 3qf2:B 3qhp:A 3qit:B 3qpa:A 3qsq:A 3quw:A 3qwg:A 3qyj:A 3r0p:C 3r1w:B 3r42:A 3r6d:A
        3r87:A 3r89:A 3rbq:A 3rcz:A 3rd2:A 3rea:A 3rea:B 3rff:A 3rfi:A 3rgi:A 3rjs:A 3rk6:A 3rkc:A
        3rle:A 3rnq:B 3rpp:B 3rq9:B 3rv1:B 3rwa:A 3rzy:A 3s0a:A 3sd2:A 3sfj:C 3sh4:A 3sih:A 3sk7:A
        3sk9:A 3so6:A 3sqf:A 3ssw:R 3suk:A 3sum:B 3swy:A 3sxu:A 3sxu:B 3sxw:A 3sxy:A 3sz7:A 3szh:C
        3t30:C 3t3k:A 3t47:A 3t4c:A 3t8k:A 3tc2:A 3tcv:B 3tdz:C 3tdz:B 3te8:B 3tef:A 3tjj:A 3tkz:A
        3tmp:E 3tow:A 3tqs:A 3tr2:B 3trb:A 3tu3:A 3tu3:B 3tua:A 3tuo:A 3twu:A 3txs:C 3tys:A 3u0v:A
        3u1j:B 3u26:A 3u2f:M 3u4v:A 3u6g:A 3u80:A 3u97:A 3uc9:A 3ucs:B 3ucs:C 3uid:A 3ups:A 3us6:A
        3uv0:B 3ux2:A 3v1a:A 3v1q:A 3v2x:A 3v3s:A 3v46:A 3v4d:F 3v4g:A 3vba:A 3vbc:A 3vbz:A 3vdj:A
        3vfz:B 3vho:B 3vjz:A 3vk0:A 3vn0:C 3voq:A 3vor:A 3vpy:A 3vvv:A 3vz9:B 3vza:D 3vza:E 3vzh:A
        3w94:A 3w9g:A 3w9u:A 3wdf:A 3who:A 3whr:A 3whr:B 3wi0:A 3wit:A 3wmi:A 3wmi:B 3wp5:A 3wp9:A
        3wpq:A 3wtc:A 3wva:A 3wvt:A 3wx8:A 3wy8:A 3zbd:A 3zcd:A 3zdm:A 3zdm:C 3zhi:A 3zib:C 3zih:B
        3zit:B 3zk0:A 3zlc:A 3zmf:A 3zo8:A 3zqm:A 3zri:A 3zrx:A 3zv4:B 3zxy:A 3zyl:A 4a5u:A 4a5u:B
        4a8x:A 4a8x:C 4acj:A 4ae7:A 4ae8:C 4aek:A 4afu:A 4agh:A 4agk:A 4an6:A 4ao6:A 4asz:A 4atz:A
        4avy:A 4b6g:A 4b6i:C 4b89:A 4bgc:A 4bi8:A 4bi8:B 4bji:A 4bjs:B 4bkd:A 4bl7:A 4bl7:B 4bmw:A
        4bpf:A 4bpy:A 4bt9:B 4c5e:A 4c5e:E 4cay:A 4cay:B 4cbe:A 4cfi:A 4che:A 4cil:A 4cmh:A 4crh:A
        4cvd:A 4cya:A 4cz5:C 4d0k:A 4d0k:C 4d5r:A 4d73:A 4d9o:A 4dam:A 4db6:A 4ddp:A 4dex:A 4dex:B
        4dk2:A 4dkn:B 4dlh:A 4do2:A 4dpz:X 4dq7:A 4dqx:A 4dt4:A 4dyq:B 4dzb:B 4dzn:A 4dzo:B 4e1p:B
        4e2u:A 4e3z:A 4e82:A 4e9e:A 4eew:B 4ef0:A 4efo:A 4ejq:A 4ekx:D 4ekx:A 4el6:A 4em8:A 4eo0:A
        4eqa:A 4eqa:C 4eqy:A 4evm:A 4evx:A 4eyc:A 4f01:B 4f67:A 4f82:A 4f8k:A 4fb9:C 4fbr:A 4fcu:A
        4fd6:A 4fd9:A 4fgq:B 4fml:A 4fqn:A 4fr9:A 4fzo:A 4g08:A 4g29:A 4g2e:A 4g3o:A 4g54:A 4g5x:A
        4g69:A 4g91:B 4g91:C 4g9m:B 4g9q:A 4ga2:A 4gai:A 4gco:A 4gei:A 4gf3:A 4gfu:A 4ghj:B 4gi3:A
        4gi3:C 4glf:A 4gmq:A 4grd:A 4h0h:B 4h4j:A 4h5s:A 4h5s:B 4h7y:A 4h86:A 4h89:A 4h9j:A 4hah:A
        4hcs:A 4hde:A 4hh3:A 4hh3:C 4hrg:A 4hs2:A 4hs5:A 4hw4:A 4hwm:A 4hxt:A 4hye:A 4hza:A 4i2t:A
        4i61:A 4i6x:A 4i77:Z 4i8b:A 4i93:A 4ibn:A 4ifj:A 4igi:A 4ikn:A 4il7:A 4ily:B 4ink:A 4ipc:A
        4irg:A 4iza:A 4iza:B 4izb:B 4ize:A 4j11:B 4j2c:A 4j2p:A 4j4r:A 4j5o:A 4j5q:A 4jak:A 4jcn:A
        4jg2:A 4jgk:D 4jhp:C 4jif:A 4jjo:A 4jm7:A 4jmi:A 4jmp:A 4jnu:A 4jp2:A 4jp6:A 4jue:A 4jvu:A
        4jvw:B 4jz5:A 4jzq:A 4k02:A 4k12:A 4k12:B 4k2e:A 4k5a:A 4k61:A 4k82:A 4k8y:A 4kdl:A 4kdl:B
        4kdu:A 4kef:A 4kg4:B 4kia:A 4kk4:A 4kml:A 4kms:A 4kn8:A 4knp:A 4krd:A 4krd:B 4kt3:A 4kt3:B
        4kt6:A 4kt6:B 4kue:A 4kv2:A 4kvt:D 4l4y:B 4l8l:A 4ld8:A 4le3:A 4lfq:A 4lft:B 4llo:A 4llo:B
        4lnp:A 4lso:A 4ltt:A 4lx3:A 4lx3:B 4lzk:C 4m85:A 4m91:A 4m98:A 4m9p:A 4mf7:A 4mh4:A 4mjk:A
        4ml7:B 4mno:A 4mod:A 4mpl:A 4mt8:A 4mxn:B 4myz:B 4mz3:A 4n0p:A 4n0v:A 4n1d:A 4n1l:A 4n1v:A
        4n3x:B 4n5q:B 4n77:A 4n7f:A 4n8c:M 4n92:B 4nac:A 4nbx:A 4ndj:A 4nfb:A 4ni6:A 4nj8:A 4noa:A
        4np6:A 4npf:Y 4npn:A 4nuu:B 4o00:B 4o0q:A 4o4b:A 4o4b:B 4o7h:A 4o7q:A 4o9l:A 4obt:A 4od6:A
        4ohj:B 4ohr:A 4oi3:A 4oix:A 4onl:A 4ord:A 4os8:A 4ou0:A 4ouh:A 4ouq:A 4p09:A 4p0z:A 4p67:A
        4p93:A 4p9j:C 4pas:A 4pas:B 4pdc:A 4pdc:E 4pek:A 4peo:B 4pl6:A 4pn8:A 4pnd:A 4ppy:A 4ps6:A
        4psd:A 4psf:A 4psj:A 4pu7:A 4pug:A 4puh:A 4pwq:A 4pyu:A 4q2q:A 4q2s:A 4q3h:A 4q5e:A 4q5e:C
        4q9p:B 4qb4:A 4qcj:A 4qfb:A 4qft:A 4qlp:A 4qlp:B 4qmd:A 4qmi:A 4qxl:A 4qyd:A 4qyx:A 4r5r:A
        4r7v:A 4r9n:A 4r9p:A 4rd8:B 4reh:A 4rgy:A 4rjv:A 4rs7:B 4rsw:A 4rt4:C 4rth:A 4rug:A 4ruv:A
        4rwh:A 4rwu:A 4rwz:A 4rxv:A 4rye:A 4rz9:A 4s2p:A 4tlp:A 4toy:H 4tq1:A 4tq1:B 4tr3:A 4ttw:A
        4tve:A 4tx1:A 4tx7:A 4txv:B 4txv:C 4u1e:I 4u1e:B 4u1e:G 4u3h:A 4u4p:A 4u4p:B 4u5h:G 4u7e:B
        4u7i:A 4u8e:A 4uds:A 4ue1:A 4ued:A 4ued:B 4uex:A 4uhp:A 4uhp:F 4ulw:B 4uml:A 4un2:B 4uos:A
        4uot:A 4uqy:A 4uuc:A 4uyi:A 4w1u:A 4w4r:B 4w5x:A 4w6x:A 4w9b:A 4wcz:C 4wdc:A 4we2:A 4wep:B
        4wfi:A 4wft:C 4wfv:A 4wil:A 4wjq:A 4wk5:A 4wlr:A 4wlr:B 4wog:B 4wp2:A 4wp6:A 4wrp:A 4wtx:A
        4wvr:B 4x0j:B 4x1o:A 4x1v:A 4x2h:A 4x2h:B 4x3i:A 4x43:B 4x7c:A 4x9r:A 4x9z:A 4xa9:G 4xcw:B
        4xdx:A 4xe2:A 4xfd:A 4xh9:D 4xht:A 4xhy:A 4xo1:A 4xpk:A 4xvv:A 4y1r:A 4y1w:A 4y2f:A 4y6i:B
        4y6w:A 4ya6:A 4yec:A 4yec:B 4yii:U 4yii:A 4yjw:A 4yme:A 4ynh:A 4yod:A 4yon:A 4yon:B 4ytk:A
        4yud:A 4yvo:A 4yx7:A 4yx7:B 4yx7:C 4yy6:A 4yyq:A 4z0m:A 4z1a:A 4z27:B 4z2z:B 4z3i:A 4z5s:A
        4z85:A 4z86:A 4z8a:A 4zc3:A 4zcb:A 4zds:A 4zdv:A 4zeq:A 4zgw:A 4zhw:A 4zm7:A 4zot:A 4zqa:A
        4zqs:A 4zqv:A 4zxk:A 4zyl:B 5a1h:A 5a8s:A 5a8u:A 5anp:A 5aoy:A 5arm:A 5avg:A 5b08:B 5b11:O
        5bop:B 5bs2:A 5btw:A 5bty:A 5by8:A 5by8:B 5c00:A 5c04:A 5c10:A 5c2m:A 5c2u:A 5c5z:A 5c6k:B
        5c9y:A 5cdj:B 5cea:C 5cen:A 5civ:A 5coh:A 5cqx:B 5ctd:C 5ctt:A 5cv0:A 5cwb:A 5cxq:A 5cz1:A
        5d1i:A 5d38:A 5d5p:A 5d5y:B 5daz:A 5dbl:A 5dcm:B 5ddt:A 5ddz:A 5dec:B 5dhm:C 5dik:A 5djb:A
        5dma:A 5dof:D 5dpo:A 5dps:A 5dtp:C 5du1:A 5e0q:B 5e0u:A 5e0z:A 5e1w:A 5e1y:A 5e2c:A 5ebg:A
        5ecw:A 5ee2:A 5ef9:A 5eid:A 5elj:A 5emb:A 5emx:B 5eop:A 5eov:A 5epm:C 5esc:A 5ewt:A 5ey6:B
        5ezc:B 5f18:A 5f1s:A 5f67:A 5f6f:A 5f7f:A 5fbm:A 5fce:B 5fdb:A 5ffa:A 5fid:A 5fjd:B 5fjz:A
        5fsu:B 5fu5:A 5fvk:A 5fzs:A 5g23:B 5g4k:A 5g51:A 5g5c:A 5ggs:Y 5ggv:Y 5gh9:A 5gkc:B 5gla:A
        5gmb:A 5gmt:A 5gng:A 5gtu:A 5gua:A 5guq:C 5gyc:A 5h0j:A 5h0q:A 5h1d:A 5h2a:A 5h34:B 5h5z:A
        5h5z:B 5h7t:A 5h8a:C 5h9k:A 5hbp:A 5hd3:A 5hd9:A 5hdw:A 5hey:A 5hfg:A 5hfy:A 5hhe:D 5hih:A
        5hjf:D 5hkq:A 5hkq:I 5hp7:A 5hwt:A 5hx4:A 5hx7:A 5hxl:A 5i32:A 5i41:B 5i45:A 5i4c:A 5i5n:A
        5i7e:A 5i8j:A 5i98:A 5ia7:B 5ics:A 5id8:A 5idq:A 5if3:A 5ifz:A 5ii6:A 5ijm:A 5imm:A 5io9:A
        5ip4:E 5isv:A 5iwb:A 5iwb:B 5j07:A 5j08:A 5j4f:A 5j9i:C 5jbl:C 5jdd:A 5jej:A 5jge:D 5jgj:A
        5jpa:A 5jqm:C 5jqn:A 5jw9:A 5jw9:B 5k3d:A 5k4f:A 5k6d:B 5ka5:A 5kjp:A 5kko:C 5kmy:A 5kux:A
        5kvb:A 5kvk:A 5kwm:A 5kx4:A 5l20:A 5l20:B 5l21:A 5l37:C 5lbk:A 5lc2:A 5lc7:B 5lcc:A 5lhx:A
        5lj8:A 5lnd:B 5lp9:A 5lsl:A 5lsl:E 5lus:A 5lvz:A 5lzn:A 5m00:B 5m1x:D 5m2j:A 5m2y:A 5m97:B
        5ma4:A 5mal:A 5maw:D 5maw:E 5mbq:A 5mdt:A 5mix:A 5mpv:D 5mr1:A 5msn:A 5mu4:A 5myf:D 5n3u:A
        5n3u:B 5n48:A 5n48:D 5n7e:A 5n7e:B 5n86:B 5n8b:D 5n8q:A 5nch:B 5njo:A 5nlz:A 5noh:A 5np2:B
        5nqf:A 5nqf:B 5nr1:A 5nt7:B 5nt7:A 5nx1:A 5nx1:C 5nyl:A 5o2a:A 5o45:A 5o95:B 5oa9:A 5obt:E
        5obt:B 5ofz:A 5ojw:A 5omt:A 5oox:A 5os9:A 5ott:B 5ovp:A 5ovy:B 5oxz:A 5oxz:B 5sv2:A 5tcb:A
        5tez:I 5tk4:A 5tnw:A 5ts9:A 5tvd:A 5tx4:A 5tx4:B 5txw:A 5tz5:A 5tzm:A 5u2l:A 5u5o:A 5u85:A
        5ucb:B 5ul6:A 5ump:A 5ums:A 5umv:A 5uou:A 5upb:A 5uzm:A 5v1y:A 5v3n:A 5v3n:B 5v46:A 5v89:A
        5vfa:B 5vgl:A 5vjc:A 5vkd:A 5vmr:A 5vmr:C 5vr2:A 5vrc:B 5vt9:C 5vt9:B 5vtl:A 5vwi:A 5vx1:A
        5vxb:A 5vxv:A 5vz3:A 5w0h:A 5w1n:A 5w93:A 5wec:B 5wf2:A 5wfb:A 5wjp:A 5woq:B 5wqn:D 5wut:A
        5wxo:U 5wy2:C 5wzf:B 5x1u:B 5x3p:A 5x8h:A 5xa5:A 5xbu:A 5xcr:E 5xef:A 5xk2:A 5xpv:A 5xr0:A
        5xrh:A 5xs9:A 5xse:A 5y30:A 5y33:A 5y4u:A 5y69:A 5y6h:A 5y8e:A 5y9q:A 5yay:A 5ycx:A 5yde:A
        5ydn:A 5yfk:A 5yiu:A 5ykz:B 5yl9:A 5yl9:B 5ymw:A 5yns:A 5yo4:A 5yqj:B 5yqq:A 5yr0:B 5yu2:A
        5yyx:A 5z1v:B 5z2s:A 5z59:A 5z6v:A 5z7q:A 5zcj:B 5zcj:C 5zfh:A 5zhg:A 5zrx:A 5zrz:B 5zt3:A
        6aig:A 6ao9:A 6app:B 6ar0:A 6as3:A 6atn:A 6atw:A 6avx:A 6azh:A 6azi:A 6b12:A 6b12:B 6b26:A
        6b29:B 6b3y:A 6b6j:A 6b6m:A 6b9h:A 6b9m:A 6bev:B 6bfs:C 6bjj:A 6bl5:A 6bwe:A 6c29:A 6clu:A
        6cuj:A 6d0t:A 6d2k:A 6ddm:C 6dgk:A 6e28:C 6elm:A 6er2:A 6ewh:A 6ewl:A 6f0q:A 6f4i:F 6f54:A
        6fc0:A 6fc0:B 6fc6:A 6fdg:A 6fhp:A 6fhp:D 6flk:A 6fm5:A 6fmb:A 6fnl:A 6fu9:A 6fu9:D 6g62:A
        6g65:A 6g6s:A 6ggp:A 6gkx:A 6gol:A 6mbh:A
