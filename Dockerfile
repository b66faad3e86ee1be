FROM python:3.12-slim
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && useradd --create-home --uid 1000 valab \
    && install --directory --owner valab --mode 700 /data
USER valab
ENV VALAB_HOME=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["valab"]
CMD ["serve", "--host", "0.0.0.0"]
