"""Everything that a mask may name.

Attributes are checked by name alone, before the code runs, so a call costs nothing extra. A name
therefore belongs here only if it is harmless on *every* object that a mask can reach: nothing that
touches files, raw memory (`as_strided`, `set_`, `numpy`), frames, hooks or global settings.
"""


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Each is offered as `NAME` and `NAME_`, of `torch` and of a tensor, wherever torch has that form.
OPERATIONS = names("""
    abs absolute acos add addcdiv addcmul all allclose amax amin aminmax angle any arccos arcsin
    arctan arctan2 argmax argmin argsort argwhere asin atan atan2 atleast_1d atleast_2d atleast_3d
    bincount bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor
    block_diag bmm broadcast_tensors broadcast_to bucketize cartesian_prod cat cdist ceil chunk
    clamp clamp_max clamp_min clip clone column_stack combinations concat concatenate copysign cos
    count_nonzero cross cummax cummin cumprod cumsum deg2rad detach diag diag_embed diagonal diff
    dist div divide dot dstack einsum empty_like eq equal exp expm1 fill fill_diagonal fix flatten
    flip fliplr flipud floor floor_divide fmax fmin fmod frac full_like gather ge greater
    greater_equal gt heaviside hstack hypot index_add index_copy index_fill index_put index_reduce
    index_select inner is_floating_point is_nonzero is_tensor isclose isfinite isin isinf isnan
    isneginf isposinf kthvalue le lerp less less_equal log log10 log1p log2 log_softmax
    logical_and logical_not logical_or logical_xor logsumexp lt masked_fill masked_scatter
    masked_select matmul max maximum mean median meshgrid min minimum mm mode moveaxis movedim
    msort mul multiply mv nan_to_num nanmean nansum narrow ne neg negative nextafter nonzero norm
    not_equal numel ones_like outer permute pow prod put rad2deg ravel reciprocal relu remainder
    repeat_interleave reshape roll round rsqrt scatter scatter_add scatter_reduce searchsorted
    select select_scatter sgn sigmoid sign signbit sin slice_scatter softmax sort split sqrt square
    squeeze stack std sub subtract sum swapaxes swapdims t take take_along_dim tan tanh
    tensor_split tensordot tile topk trace transpose tril triu true_divide trunc unbind unflatten
    unique unique_consecutive unsqueeze var vstack where zero zeros_like
    addbmm addmm baddbmm exp2 float_power gcd isreal kron lcm ldexp logaddexp logcumsumexp
    nanmedian quantile rot90 threshold unravel_index
""")

# These get the arguments' device by default, so that a mask judged on the CPU also runs on CUDA.
FACTORIES = names("""
    arange as_tensor empty eye full linspace ones tensor tril_indices triu_indices zeros
""")

CPU_CONSTRUCTORS = names("""
    BoolTensor ByteTensor DoubleTensor FloatTensor IntTensor LongTensor Tensor
""")

_TORCH_VALUES = names("""
    Size bfloat16 bool device double dtype e finfo float float16 float32 float64 get_default_dtype
    half iinfo inf inference_mode int int16 int32 int64 int8 long nan newaxis no_grad
    pairwise_distance pi short uint8
""")

_IN_PLACE = frozenset(f"{operation}_" for operation in OPERATIONS)

MODULES = {
    "torch": OPERATIONS | _IN_PLACE | FACTORIES | CPU_CONSTRUCTORS | _TORCH_VALUES,
    "torch.cuda": names("is_available"),
    "torch.linalg": names("norm vector_norm"),
    "torch.nn": frozenset[str](),
    "torch.nn.functional": names("""
        avg_pool1d hardtanh max_pool1d normalize one_hot pad pairwise_distance relu
        softmax threshold threshold_
    """),
    "math": names("""
        acos asin atan atan2 ceil comb copysign cos dist e exp fabs factorial floor fsum hypot inf
        isclose isfinite isinf isnan log log10 log2 nan perm pi pow prod sin sqrt tan trunc
    """),
    "itertools": names("""
        accumulate chain combinations combinations_with_replacement islice pairwise permutations
        product zip_longest
    """),
    "typing": names("""
        Any Callable Dict Final Iterable List Optional Sequence Set Tuple Union
    """),
}

_MEMBERS = names("""
    T byte contiguous copy_ cpu data dim eps expand expand_as indices item mT ndim ndimension
    nelement new_empty new_full new_ones new_tensor new_zeros repeat reshape_as shape size tiny to
    tolist type type_as unfold values view view_as is_contiguous is_cuda
    append clear copy count difference discard extend get index insert intersection isdisjoint
    issubset issuperset items join keys pop remove reverse setdefault union update
    bit_count bit_length from_iterable
""")

ATTRIBUTES = _MEMBERS.union(
    *MODULES.values(),
    (module.rpartition(".")[2] for module in MODULES),
)

BUILTINS = names("""
    abs all any bool dict divmod enumerate filter float frozenset int isinstance iter len list map
    max min next pow print range repr reversed round set slice sorted str sum tuple zip
    ArithmeticError AssertionError AttributeError Exception IndexError KeyError
    NotImplementedError RuntimeError StopIteration TypeError ValueError ZeroDivisionError
""")

# Not allowed either, but refused with the real reason.
RANDOM = names("""
    bernoulli bernoulli_ dropout exponential_ manual_seed multinomial normal normal_ rand rand_like
    randint randint_like randn randn_like random random_ randperm uniform_
""")
