# For check_export.py: three of compressed-tensors' layouts in one story-model.
version: 1
symmetric: true
layers:
  layers.0.self_attn.q_proj.weight: int3/g32
  layers.0.self_attn.v_proj.weight: fp8-e4m3/channel
  layers.0.self_attn.o_proj.weight: int5/g64
  layers.1.mlp.up_proj.weight: int8
  layers.1.mlp.down_proj.weight: int4/channel
